"""The researcher's account, studies and next step."""
