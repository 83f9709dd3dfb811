# Dobry et al.'s experiment: four reducers against the unreduced supervectors, for each gender.
extends: [mfcc_htk.yaml]

data:
  age_range: [18, 81]
  example: recording  # one vector for each call side
  set_sizes:  # the paper's table 1: call sides per group, in each of train and test
    f: [1250, 1400, 750]
    m: [1250, 1400, 500]

group_edges: [26, 55]  # young, adult, senior
gender_dependent: true

features:
  remove_dc: true  # HTK's ZMEANSOURCE; without it, a recorder's slight offset moves ages by years

ubm:
  components: 512
  covariance: diagonal

embedders:
  supervector:
    relevance_factor: 16

reducers: [none, pca, spca, wppca, anchors]
# A dimension that the training vectors do not span is skipped.
dimensions: [20, 100, 200, 600, 1000]

classifier:
  name: svm
  kernel: rbf
  strategy: one_against_all
  grid: {C: [1, 3, 10], gamma: [0.25, 1]}  # each point costs 3 SVMs a fold, in every system

regressor:
  name: svr
  kernel: rbf
  grid: {C: [3, 30], gamma: [0.05, 0.25], epsilon: [0.05, 0.3]}

select_by: eer
