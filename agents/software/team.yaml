format: 2
name: my-team # also names the team's channels

# Gets what you write in the team's own channel, and may assign to any agent.
coordinator: coordinator

# Each agent's `owns` is always enforced. To make your tests or linter a gate as well,
# put an executable in .turnbot/gates/ that exits 0 to pass.
gates: {}
