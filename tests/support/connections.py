"""Raw connections to a test server, for requests that an HTTP client would not send."""

import http.client
import json
import socket


def open_connection(server, data=b""):
    connection = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 30)
    connection.sendall(data)
    return connection


def encode_head(target, length, headers=b""):
    start = b"POST /v1/%s HTTP/1.1\r\nHost: localhost\r\n" % target.encode()
    return b"%s%sContent-Length: %d\r\n\r\n" % (start, headers, length)


def encode_post(target, headers=b"", **fields):
    body = json.dumps(fields).encode()
    return encode_head(target, len(body), headers) + body


def read_response(connection):
    """Return the status and the body of the next response."""
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, response.read()


def read_until_closed(connection):
    data = b""
    try:
        while chunk := connection.recv(1 << 20):
            data += chunk
    except ConnectionResetError:
        pass
    return data


def is_port_refused(server):
    try:
        open_connection(server).close()
    except ConnectionError:
        return True
    return False
