"""Answers as tables and pictures: what the commands print, without the commands."""
