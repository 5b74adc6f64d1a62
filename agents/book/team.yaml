format: 2
name: my-team # also names the team's channels

# Gets what you write in the team's own channel, and may assign to any agent.
coordinator: coordinator

# Work must pass these before it lands. They read only the text that an order added.
# translations/ is left out, because translation changes names and quotations on purpose.
gates:
  # Catches near misses of the listed people and places. Add one with /turn name.
  names: { list: facts/names.md, in: ["chapters/**"] }
  # Every quotation must stand in a source or in a fact that you recorded with /turn fact.
  quotes: { sources: ["sources/**"], in: ["chapters/**"] }
