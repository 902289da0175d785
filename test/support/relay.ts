// Stands between a client and a test's database server, so that the test can stop a query or cut the line.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";

export async function startRelay(url: string) {
  const { hostname, port } = new URL(url);
  const sockets = new Set<Socket>();
  let isCut = false;
  let trap: { text: RegExp; action: () => Promise<unknown> };

  async function serve(client: Socket) {
    if (isCut) return client.destroy();
    const database = connect(Number(port), hostname);
    const close = () => [client, database].map((each) => each.destroy());
    for (const socket of [client, database]) {
      sockets.add(socket.setNoDelay().on("error", close).on("close", close));
    }
    database.pipe(client);
    try {
      for await (const chunk of client) {
        if (trap?.text.test(chunk.toString("latin1"))) {
          const { action } = trap;
          trap = undefined;
          await action();
        }
        database.write(chunk);
      }
    } catch {
      close();
    }
  }

  const server = createServer((client) => void serve(client)).listen(0, "127.0.0.1");
  await once(server, "listening");

  function cut() {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  }

  return {
    url: Object.assign(new URL(url), { port: `${(server.address() as { port: number }).port}` }).href,
    cut,
    mend: () => void (isCut = false),
    /** Keeps the next query that has this text from the server until `action` has ended. */
    before: (text: RegExp, action: () => Promise<unknown>) => void (trap = { text, action }),
    stop() {
      cut();
      server.close();
    },
  };
}
