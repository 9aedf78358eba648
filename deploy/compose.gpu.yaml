# Gives the detector an NVIDIA GPU. The host needs the NVIDIA Container Toolkit.
# docker compose -f deploy/compose.yaml -f deploy/compose.gpu.yaml up -d

services:
  detector:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: {TORCH: cuda}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
