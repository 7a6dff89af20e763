// Makes a server listen on a free loopback port, whatever it asks for, and say which.
const { prototype } = require("net").Server;
const { listen } = prototype;
prototype.listen = function (_, done) {
  return listen.call(this, 0, "127.0.0.1", () => {
    console.error(`port=${this.address().port};`);
    done();
  });
};
