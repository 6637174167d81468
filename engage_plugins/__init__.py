"""The built-in plugins. They use only what `engage_fw` exports, as a third party would."""
