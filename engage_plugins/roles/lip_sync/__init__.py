"""The presenter is whoever moves their lips with the sound, for much of the time."""
