# Lets bubblewrap run inside the containers, so that agents and gate scripts are sandboxed as on a plain host.
# The containers lose Docker's system-call filter. They stay non-root, with no capabilities and no new privileges.
x-sandbox: &sandbox
  security_opt:
    - seccomp=unconfined # the default filter forbids user namespaces
    - apparmor=unconfined # the default profile forbids mounts
    - systempaths=unconfined # a new /proc cannot be mounted while parts of the old one are masked

services:
  bot: *sandbox
  worker: *sandbox
