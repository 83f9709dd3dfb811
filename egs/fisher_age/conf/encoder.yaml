# best.yaml's system with a pretrained speech encoder added, beside it and the paper's.
#
#   ../../steps/setup_venv.py encoder    # once: installs PyTorch and Transformers
#   ./run.sh --config conf/encoder.yaml
extends: [best.yaml]

variants:
  encoder:
    embedders:
      small:
        plugin: supervector
        parts: [means, weights, variances]
        ubm: {components: 128}
      prosody: {}
      # With a GPU, or thrice the time: {model: openai/whisper-small, layers: [5, 6, 7, 8]}
      encoder: {}
    gender_dependent: false
    regressor: {log_age: true, calibrate: true}
