from engage_fw.media.writer import write_recording
