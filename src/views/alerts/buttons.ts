import type { Order } from '../../rules/state.ts';
import type { Button } from '../card.ts';

/** Each button's action is a command as an owner would type it. */
export function button(label: string, action: string): Button {
  return { label, action };
}

export function wakeButton(agent: string): Button {
  return button('Wake', `wake ${agent}`);
}

/** The ways to go on without an order's agent. */
export function orderButtons({ id }: Order): Button[] {
  return [button('Reassign', `order reassign ${id}`), button('Skip', `order skip ${id}`)];
}
