"""Each turn extracted by a filter of its own, for refined utterances and for `auto`.

This is guided source separation (Boeddeker et al. 2018), with the tracker as the guide. Only a
turn's own frames are gone through, and what came before it is kept as running sums.

    diary.py     the tracker's snapshots to each sound's turns
    refiner.py   turns to pieces of audio, by the next four
    dereverb.py  WPE, for the room and then for the talker
    masks.py     a cACG mixture with a class for each talker and one for the room
    beam.py      MVDR and a Wiener gain
    copies.py    whether the result only repeats someone else
"""
