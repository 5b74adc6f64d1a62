import { expect, test } from 'vitest';
import { Git } from '../../src/record/git.ts';
import { scratch } from '../support/scratch.ts';
import { put } from '../support/world.ts';

test('output that is read long after git has exited still counts', async () => {
  const dir = scratch();
  put(`${dir}/git`, '#!/bin/sh\n(sleep 0.3; echo late) &\n');
  expect(await new Git(dir, { PATH: `${dir}:${process.env.PATH}` }).run(['version'])).toBe('late');
});
