# The defaults of Kaldi's compute-mfcc-feats, without dither: log energy and c1 to c12.
features:
  sample_rate: 16000
  frame_length: 0.025  # seconds
  frame_shift: 0.01
  remove_dc: true
  preemphasis: 0.97
  window: povey
  spectrum: power
  mel_bands: 23
  low_frequency: 20
  high_frequency: null  # half the sample rate
  band_floor: 1.1920929e-07  # on the scale of 16-bit samples
  floor_follows_level: true  # so that quiet and loud copies of a recording agree
  cepstra: 13  # counting the energy term
  lifter: 22
  energy: log_energy
  energy_position: first
  delta_order: 0
  delta_window: 2  # frames on each side
  speech_detection: energy
  speech_range_db: 30
  mean_normalisation: all  # undoes gain and channel; energy undoes gain alone
  variance_normalisation: false
