# A correction to the general model, beside best.yaml's system and the paper's. Its first use
# downloads 240 MB of Whisper.
#
#   ./run.sh --config conf/encoder.yaml
#
# The general model has heard speechocean762's training speakers, so no cross-validated figure on
# them counts. That corpus's prompts also differ by age, and Whisper knows words. See README.md.
extends: [best.yaml]

variants:
  encoder:
    embedders:
      supervector: null
      general: {layers: [3, 4, 5]}  # these know less of the words than later ones
    # Tuning on a few dozen speakers adds more noise than it removes.
    regressor: {kernel: rbf, C: 3, gamma: 0.25, epsilon: 0.1, calibrate: true}
