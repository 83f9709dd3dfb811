# HTK's MFCC_0_D on telephone speech, as in Dobry et al. (2009): c1 to c12, c0 and their deltas.
features:
  sample_rate: 8000
  frame_length: 0.025  # seconds
  frame_shift: 0.01
  remove_dc: false
  preemphasis: 0.97
  window: hamming
  spectrum: magnitude
  mel_bands: 26
  low_frequency: 0
  high_frequency: null  # half the sample rate
  band_floor: 1.0  # on the scale of 16-bit samples
  floor_follows_level: true  # so that quiet and loud copies of a recording agree
  cepstra: 13  # counting the energy term
  lifter: 22
  energy: c0
  energy_position: last
  delta_order: 1
  delta_window: 2  # frames on each side
  speech_detection: energy
  speech_range_db: 30
  mean_normalisation: all  # undoes gain and channel; energy undoes gain alone
  variance_normalisation: false
