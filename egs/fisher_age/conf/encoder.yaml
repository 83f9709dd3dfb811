# A correction to the general model, beside best.yaml's system and the paper's. 60 speakers are
# enough. Its first use downloads 240 MB of Whisper.
#
#   ./run.sh --config conf/encoder.yaml
extends: [best.yaml]

variants:
  encoder:
    embedders:
      supervector: null
      general: {layers: [6, 7, 8]}
    gender_dependent: false
    # Tuning on a few dozen speakers adds more noise than it removes.
    regressor: {kernel: rbf, C: 3, gamma: 0.25, epsilon: 0.1, log_age: true, calibrate: true}
