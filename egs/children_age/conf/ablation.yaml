# The comparisons of Bocklet et al.'s section 7.1. Each variant changes one thing.
#
#   ./run.sh --config conf/ablation.yaml

# The comparison is on whole children, so no heads for short audio are needed.
crops: {seconds: []}

variants:
  gaussians-32: {ubm: {components: 32}}
  gaussians-128: {ubm: {components: 128}}
  gaussians-512: {ubm: {components: 512}}
  diagonal: {ubm: {covariance: diagonal}}

  em: {embedders: {supervector: {adaptation: em}}}
  em-all: {embedders: {supervector: {adaptation: em, adapt: [weights, means, covariances]}}}
  map-all: {embedders: {supervector: {adapt: [weights, means, covariances]}}}
  relevance-1: {embedders: {supervector: {relevance_factor: 1}}}
  relevance-64: {embedders: {supervector: {relevance_factor: 64}}}

  polynomial: {regressor: {kernel: polynomial}, classifier: {kernel: polynomial}}
  rbf: {regressor: {kernel: rbf}, classifier: {kernel: rbf}}
  kl: {regressor: {kernel: kl}, classifier: {kernel: kl}}
  one-against-all: {classifier: {strategy: one_against_all}}

  raw-means: {embedders: {supervector: {scaling: raw}}}
  with-weights: {embedders: {supervector: {parts: [means, weights]}}}
  with-variances: {embedders: {supervector: {parts: [means, variances]}}}
  with-both: {embedders: {supervector: {parts: [means, weights, variances]}}}
