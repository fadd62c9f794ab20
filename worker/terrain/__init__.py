"""Terrain in the browser. Only a world that has some downloads this.

In the simulation's worker:
    source                one place's terrain, as the streamer sees it
    collision, display    install the tiles that arrive
    client                talks to the terrain's worker, and replaces one that fails
In the terrain's worker:
    main, service         serve every open place
    scheduler, layout     which tile comes next, and how one set of tiles becomes another
    tile_cache            where an unedited tile comes from
Both: messages.
"""
