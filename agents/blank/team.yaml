format: 2
name: my-team # also names the team's channels

# Gets what you write in the team's own channel, and may assign to any agent.
# Each file in agents/ is one agent, named after the file.
coordinator: coordinator

# Each agent's `owns` is always enforced. For prose there are also `names` and `quotes`,
# and any executable in .turnbot/gates/ is a gate that exits 0 to pass.
gates: {}
