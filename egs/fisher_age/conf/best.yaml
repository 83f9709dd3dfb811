# The lowest error in years without a pretrained model, beside the paper's unreduced system.
#
#   ./run.sh --config conf/best.yaml
reducers: [none]
select_by: mae
augmentation: {max_examples: 600, max_hours: 6}  # `best` learns from the copies, so it gets more

variants:
  best:
    embedders:  # besides the paper's supervector
      small:
        plugin: supervector
        parts: [means, weights, variances]
        ubm: {components: 128}
      prosody: {}
    gender_dependent: false  # twice the speakers help more than a system for each gender
    train_on_degraded: true
    regressor: {log_age: true, calibrate: true}
