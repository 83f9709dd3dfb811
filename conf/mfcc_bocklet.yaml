# Bocklet, Maier and Nöth (2008): log energy, c1 to c11 and their deltas, 24 values.
features:
  sample_rate: 16000
  frame_length: 0.016  # seconds
  frame_shift: 0.01
  remove_dc: true
  preemphasis: 0.97
  window: hamming
  spectrum: power
  mel_bands: 18
  low_frequency: 20
  high_frequency: null  # half the sample rate
  band_floor: 1.0  # on the scale of 16-bit samples
  floor_follows_level: true  # so that quiet and loud copies of a recording agree
  cepstra: 12  # counting the energy term
  lifter: 22
  energy: log_energy
  energy_position: first
  delta_order: 1
  delta_window: 2  # frames on each side
  speech_detection: energy
  speech_range_db: 30
  mean_normalisation: all  # undoes gain and channel; energy undoes gain alone
  variance_normalisation: false
