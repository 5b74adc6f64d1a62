// Loaded through NODE_OPTIONS into a process whose wall clock is to be wrong by CLOCK_SHIFT_HOURS.
const shiftMs = Number(process.env.CLOCK_SHIFT_HOURS) * 3_600_000;
const { now } = Date;

Date.now = () => now() + shiftMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, args) => new target(...(args.length > 0 ? args : [target.now()])),
});
