"""A solo game's room, in a worker of its own. Only solo games download this.

In the simulation's worker:
    attach, platform     put the room where a server's socket would be
    fetcher              downloads the units that the room asks for
    offline, streamed    keep all of the world on the device
In the room's worker:
    main, host           run the room, and hand its saves to the page
    parcels              the streamed collision that it has asked for
    guard                stops runaway handlers
Both: messages.
"""
