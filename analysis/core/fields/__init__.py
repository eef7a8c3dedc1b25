"""Groups of fields. A Request is made by listing the groups that it uses, and `Request` last.

A group declares parameters and checks them; it computes nothing. Pickers appear in the reverse of the order
in which the groups are listed.
"""
