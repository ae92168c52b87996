"""Compiled loops over plain arrays. They check nothing: their callers have done that.

A kernel knows a node by its *position*: its place in preorder, from 1. Position 0 is a virtual
node above all roots. It makes a forest one tree, and it stands for "no node" in answers.
So `parent[x] < x`, and a subtree is a run of positions.
"""
