import { expect, test } from 'vitest';
import { addUsage } from '../../../src/rules/usage.ts';
import { UsageMeter } from '../../../src/runners/acp/usage-meter.ts';

function claudeMeter(sessionCostUsd: number) {
  const used = { tokens: 0 };
  const meter = new UsageMeter({
    sessionCostUsd,
    isClaude: true,
    listener: (more) => Object.assign(used, addUsage(used, more)),
  });
  const report = (tokens: number, amount?: number) =>
    meter.take({
      sessionUpdate: 'usage_update',
      used: tokens,
      size: 1e6,
      cost: amount ? { amount, currency: 'USD' } : null,
    });
  return { used, meter, report };
}

test.each(['before', 'after'])(
  "what a killed process spent is not counted again, with the exact count %s Claude's total",
  (order) => {
    const { used, meter, report } = claudeMeter(1);
    report(100);
    report(110);
    const steps = [() => meter.takeExact({ tokens: 110, costUsd: 0.2 }), () => report(110, 7.2)];
    for (const step of order === 'before' ? steps : steps.toReversed()) step();
    expect(used).toEqual({ tokens: 110, costUsd: 0.2 });
  },
);

test("without an exact count Claude's own total is used, and its last report is no further call", () => {
  const { used, meter, report } = claudeMeter(1);
  report(110);
  meter.take({ sessionUpdate: 'tool_call_update', toolCallId: 'a', status: 'failed' });
  report(110, 1.2);
  meter.endPrompt(undefined, false);
  expect(used).toEqual({ tokens: 110, costUsd: 0.2 });
});
