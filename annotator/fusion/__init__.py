"""The learnt ranker behind `fusion` and `fusion-vision`."""
