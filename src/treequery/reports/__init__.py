"""Tables of questions in, tables of answers out: the commands' work, without their options.

Each answer is one public call of `Tree`. Nodes travel as `Found` positions and come back as
`Unnamed` ones, so that no Python object is made for a row.
"""
