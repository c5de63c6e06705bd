#!/bin/sh
# usage: nginx.sh FOLDER HTTP2_PORT HTTP1_PORT
# Makes a certificate for localhost in FOLDER, closes standard output, and serves FOLDER over TLS on
# the listening sockets that it has inherited as descriptors 3 and 4.
set -eu
cd "$1"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost \
  -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem 2>/dev/null

cat >nginx.conf <<END
daemon off;
user $(id -un) $(id -gn);
pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path .;
  fastcgi_temp_path .;
  proxy_temp_path .;
  scgi_temp_path .;
  uwsgi_temp_path .;
  server {
    listen 127.0.0.1:$2 ssl http2;
    listen 127.0.0.1:$3 ssl;
    ssl_certificate cert.pem;
    ssl_certificate_key key.pem;
    root .;
    dav_methods PUT;
    location /connection { return 200 \$connection; }
    location /slow { limit_rate 1k; alias large; }
    location /packed { gzip on; gzip_types *; alias large; }
  }
}
END
PATH=$PATH:/usr/sbin NGINX='3;4;' exec setpriv --pdeathsig TERM \
  nginx -p "$1" -c nginx.conf -e error.log >/dev/null
