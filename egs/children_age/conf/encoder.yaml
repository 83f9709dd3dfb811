# best.yaml's embedders with a pretrained speech encoder added, beside it and the paper's.
#
#   ../../steps/setup_venv.py encoder    # once: installs PyTorch and Transformers
#   ./run.sh --config conf/encoder.yaml
#
# On speechocean762 the prompts differ by age, and an encoder recognises words. See README.md.
extends: [best.yaml]

variants:
  encoder:
    features:
      delta_order: 2
      mean_normalisation: energy
    ubm: {components: 128, covariance: diagonal}
    embedders:
      supervector: null
      weights: {plugin: supervector, parts: [weights]}
      variances: {plugin: supervector, parts: [variances]}
      prosody: {parts: [intonation, tempo, rhythm, contrast]}
      # With a GPU, or thrice the time: {model: openai/whisper-small, layers: [5, 6, 7, 8]}
      encoder: {}
    regressor: {kernel: rbf, log_age: true, calibrate: true}
