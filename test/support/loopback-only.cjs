// Loaded into every test, and through NODE_OPTIONS into every process that a test starts.
// It is CommonJS because `--import` would add the module loader's start to each of them.
const net = require('node:net');

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1|\[::1\])$/;
const connect = net.Socket.prototype.connect;

net.Socket.prototype.connect = function connectToLoopbackOnly(...args) {
  const [first, second] = args.flat();
  const target = typeof first === 'object' ? first : { host: typeof second === 'string' ? second : undefined };
  if (!target.path && !LOOPBACK.test(target.host ?? 'localhost')) {
    throw new Error(`Tests may only connect to loopback, not to ${target.host}`);
  }
  return connect.apply(this, args);
};
