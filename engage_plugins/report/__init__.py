"""The report formats beside `report.json`."""
