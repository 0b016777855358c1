# Hands every NVIDIA GPU to the trainer, which runs one training on each. docs/stack.md describes it.
#   docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up --build
services:
  trainer:
    # A second replica would see the same GPUs.
    scale: 1
    build:
      args: {TRANSFORMERS: "yes", TORCH_INDEX: ""}
    environment:
      # At least as many as there are GPUs.
      COABLATE_WORKERS: ${COABLATE_SLOTS:-8}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}

  evaluator:
    build:
      args: {TRANSFORMERS: "yes"}
