# WHATSIT_DOMAIN=whatsit.example.org docker compose -f docker-compose.yml -f docker/compose.replicas.yml up
services:
  whatsit:
    ports: !reset []
    environment:
      WHATSIT_PUBLIC_URL: https://${WHATSIT_DOMAIN:-localhost}
    deploy:
      replicas: ${WHATSIT_REPLICAS:-3}

  proxy:
    image: caddy:2-alpine
    environment:
      WHATSIT_DOMAIN: ${WHATSIT_DOMAIN:-localhost}
    ports:
      - 80:80
      - 443:443
    volumes:
      - ./docker/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on:
      whatsit:
        condition: service_healthy
    stop_grace_period: 70s
    restart: unless-stopped
    logging:
      driver: local

volumes:
  certificates:
