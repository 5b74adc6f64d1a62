# The bot runs on Node 20, but the Claude Code and Codex adapters need 22.15 or newer.
FROM node:24-bookworm-slim AS build
WORKDIR /opt/turnbot
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git openssh-client redis-server socat tini \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/turnbot
COPY --from=build /opt/turnbot/node_modules node_modules
COPY --from=build /opt/turnbot/dist dist
COPY package.json LICENSE ./
COPY agents agents
COPY assets assets
RUN ln -s /opt/turnbot/dist/turnbot.js /usr/local/bin/turnbot

USER node
WORKDIR /home/node
ENV TURNBOT_HOME=/home/node/turnbot
# It holds turnbot's home and the SSH key.
VOLUME /home/node
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["turnbot", "health"]
# tini reaps the processes that agents leave behind.
ENTRYPOINT ["tini", "--", "turnbot"]
CMD ["start"]
