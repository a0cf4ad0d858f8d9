description: Zeros through one TCP connection of socat's
needs: {socat: socat}
server: socat -u TCP{ip}-LISTEN:{port},reuseaddr OPEN:/dev/null
client: |
  head -c {size} /dev/zero |
    socat -u STDIN TCP{ip}:{host}:{port},setsockopt-string=6:13:{algorithm}
