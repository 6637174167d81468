"""Raised hands, phones, drinks and hands on the face."""
