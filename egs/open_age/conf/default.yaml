# The general model: ages from about 5 to 90, on any corpus.
data:
  example: utterance
  common_voice: {clips_per_speaker: 10}
  demo: {speakers: 72, utterances: 3}

features: {sample_rate: 8000}  # the rate at which the general model hears all audio
group_edges: [8, 13, 18, 30, 45, 60]

augmentation:
  copies: 1
  max_examples: 10000000
  max_hours: 100000

general:
  encoder: openai/whisper-small
  revision: 973afd24965f72e36ca33b3055d56a652f456b4d
