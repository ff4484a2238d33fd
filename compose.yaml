# goldstd behind Caddy, which gets an HTTPS certificate for DOMAIN. See docs/deployment.md.
services:
  goldstd:
    build: .
    init: true
    restart: unless-stopped
    env_file: .env
    environment:
      GOLDSTD_URL: https://${DOMAIN:?Put DOMAIN=your.domain.name in a file called .env}
    volumes:
      - data:/data

  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN}
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./docs/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  data:
  certificates:
