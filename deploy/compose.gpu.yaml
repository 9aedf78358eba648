# Shares an NVIDIA GPU: the detector runs its models on it, and the server encodes video on it.
# The host needs the NVIDIA Container Toolkit, and driver 580 or newer.
# docker compose -f deploy/compose.yaml -f deploy/compose.gpu.yaml up -d

x-gpu: &gpu
  resources:
    reservations:
      # With `gpu` alone, the image's NVIDIA_DRIVER_CAPABILITIES stands, which includes the video encoder.
      devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

services:
  server:
    deploy: *gpu

  detector:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: {TORCH: cuda}
    deploy: *gpu
