# Gives the worker the machine's NVIDIA GPUs, and a build of torch that can use them.
#   docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
services:
  train:
    image: egolink:gpu
    build:
      context: .
      dockerfile: app/Dockerfile
      args: { TORCH_INDEX: "https://pypi.org/simple" }
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }
