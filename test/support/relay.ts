import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A TCP relay on loopback to a server's URL, which can fail the way a network does. */
export async function startRelay(url) {
  const { hostname, port } = new URL(url);
  const sockets = new Set();
  const track = (socket) => {
    sockets.add(socket);
    return socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket));
  };
  let blocked = false;
  const server = createServer({ allowHalfOpen: true }, (near) => {
    if (blocked) return void near.destroy();
    const far = connect(Number(port || 443), hostname);
    track(near).pipe(track(far)).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const cut = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: server.address().port,
    /** The open connections go silent without closing. New ones work. */
    freeze: () => sockets.forEach((socket) => socket.unpipe().pause()),
    /** Closes the open connections, and new ones too until `unblock`. */
    block() {
      blocked = true;
      cut();
    },
    unblock() {
      blocked = false;
    },
    close() {
      server.close();
      cut();
    },
  };
}
