# Bocklet et al.'s best system: MAP supervectors of a full-covariance UBM, and linear kernels.
extends: [mfcc_bocklet.yaml]

data:
  age_range: [0, 18]
  example: speaker  # one vector for all of a child's speech at one age

group_edges: [7, 8, 9, 11]  # under 7, 7, 8, 9 and 10, 11 and over

ubm:
  components: auto  # the paper's 256, or fewer if there is under six minutes of speech
  covariance: full
  iterations: 10

embedders:
  supervector:
    relevance_factor: 16

reducers: [none]  # `voxage plugins` lists the others
dimensions: [10]

regressor:
  name: svr

classifier:
  name: svm
  strategy: one_against_one
  priors: equal  # the paper weighs all five groups alike

select_by: mae
