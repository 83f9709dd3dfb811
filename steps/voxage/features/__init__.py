"""The front end: waveforms in, frames and speech marks out."""
