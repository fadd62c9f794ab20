// The page's side of a solo game: it joins the room's worker to the simulation's, and moves saves to IndexedDB.
// player/solo decides what becomes of a room that ends, and what the player is told.

import { fail, failed } from "./screen.js";

const DATABASE = "wayfare-saves";
const STORE = "saves";

function openDatabase() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(DATABASE);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    request.onerror = () => reject(request.error);
    request.onsuccess = () => resolve(request.result);
  });
}

/** One game's save. The tab that opened it last owns it, and no other can write to it. */
function openSave(game) {
  const [owner, ownerKey, opened] = [Math.random(), [game, "owner"], openDatabase()];

  async function transact(work) {
    const transaction = (await opened).transaction(STORE, "readwrite");
    return new Promise((resolve, reject) => {
      const request = work(transaction.objectStore(STORE));
      transaction.onabort = () => reject(transaction.error);
      transaction.oncomplete = () => resolve(request.result);
    });
  }

  const asOwner = (change) =>
    transact((store) => {
      const request = store.get(ownerKey);
      // With no owner, the site's data was cleared.
      request.onsuccess = () => ((request.result ?? owner) === owner ? change(store) : fail("replaced"));
      return request;
    });

  // Losing the lock stops the other tab at once, and the owner's mark stops it where there are no locks.
  navigator.locks
    ?.request(`wayfare save ${game}`, { steal: true }, () => failed)
    .catch((error) => error.name === "AbortError" && fail("replaced"));
  const loaded = transact((store) => (store.put(owner, ownerKey), store.get([game, "save"])));
  // Nothing is written over a save that could not be read.
  const write = (slot, bytes) => loaded.then(() => asOwner((store) => store.put(bytes, [game, slot])));
  return { loaded, write, erase: () => asOwner((store) => store.delete([game, "save"])) };
}

/** It takes the game's own files out of `parts`, which every worker is sent. */
export function openSolo(parts, names, admission, startWorker) {
  const files = names.map((name) => parts[name]);
  for (const name of names) delete parts[name];
  const save = openSave(JSON.parse(admission).rooms);
  let latest = save.loaded.catch(() => undefined);
  let room, simulation;

  function join() {
    if (!room || !simulation) return;
    const { port1, port2 } = new MessageChannel();
    room.ui.postMessage(["line", port1], [port1]);
    simulation.postMessage(["line", port2], [port2]);
  }

  function hear([kind, value]) {
    if (kind === "save") {
      latest = Promise.resolve(value);
      const { ui } = room;
      const answer = (isStored) => () => ui.postMessage(["stored", isStored]);
      save.write(kind, value).then(answer(true), answer(false));
    } else if (kind === "unreadable") {
      solo.unreadable = true;
      save.write(kind, value).catch(console.info);
    } else solo[kind] = value;
  }

  const tellHidden = () => room.ui.postMessage(["hidden", document.hidden]);
  document.addEventListener("visibilitychange", tellHidden); // It also comes just before `pagehide`.

  const solo = {
    unreadable: false,
    beats: 0,
    handler: "", // The one that the room is in.
    offline: "",
    styles: import.meta.resolve("./solo.css"),
    /** The port by which a new simulation hears of rooms. */
    door() {
      const { port1, port2 } = new MessageChannel();
      (simulation = port1).onmessage = ({ data }) => hear(data);
      join();
      return port2;
    },
    /** `stopped` is JSON: the handlers that hung an earlier room. */
    startRoom(waitS, stopped) {
      if (room) room.ui.onmessage = null;
      const message = { entry: "wayfare.worker.solo.main", admission, files, stopped, hostname: location.hostname };
      const { ui } = (room = solo.room = startWorker("room", parts, message, waitS));
      ui.onmessage = ({ data }) => hear(data);
      solo.handler = "";
      latest.then((saved) => ui.postMessage(["saved", saved]));
      tellHidden();
      join();
    },
    async startAgain() {
      room.ui.onmessage = null;
      await save.erase().catch(console.info);
      location.reload();
    },
  };
  solo.startRoom(0, "[]");
  return solo;
}
