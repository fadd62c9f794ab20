"""The authority over a world's rooms. Messages and ticks go in; messages and change sets come out.

lobby        The connections and rooms of one release. Start here: a host calls only this.
hosted_room  One room: a simulation, its rules (`shared.rules`) and its connections.
simulation/  Its bodies and things, stepped by `kernels/`, with `navigation/` and `collision/`.
world        The places that all rooms of a release share.
ledger       Gathers what each `room_ledger` has yet to save into change sets (`saves`).
"""
