# One server on SQLite: docker compose -f deploy/compose.yaml up
# Its log gives the address of the set-up page. Put a proxy with TLS in front of port 8080.
name: presync
services:
  presync:
    build: {context: .., dockerfile: deploy/Dockerfile}
    image: presync
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    environment:
      - PRESYNC_PUBLIC_URL
      - PRESYNC_GITHUB_API_URL
      - PRESYNC_ENCRYPTION_KEY
    volumes: ["data:/data", "cache:/cache"]
    tmpfs: [/tmp]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 7g
    stop_grace_period: 40s
volumes:
  data:
  cache:
