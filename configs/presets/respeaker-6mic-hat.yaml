# ReSpeaker 6-Mic Circular Array for Raspberry Pi
# The positions are ODAS's published figures. This has not been tried on the hardware.
# The driver can start on any channel. The playback channels show where, so keep them listed.
input:
  device: seeed-8mic-voicecard
  channels: 8
  rate: 16000

array:
  microphone_channels: [0, 1, 2, 3, 4, 5]
  playback_channels: [6, 7]
  positions_m:
    - [-0.0232, 0.0401, 0]
    - [-0.0463, 0, 0]
    - [-0.0232, -0.0401, 0]
    - [0.0232, -0.0401, 0]
    - [0.0463, 0, 0]
    - [0.0232, 0.0401, 0]
