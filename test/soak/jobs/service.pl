# Listens until it is ended. The kernel chooses the port, since other tests on this machine use ashore's ranges too.
use Socket;
socket(my $server, PF_INET, SOCK_STREAM, 0) or die $!;
bind($server, pack_sockaddr_in(0, INADDR_LOOPBACK)) or die $!;
listen($server, 1) or die $!;
my ($port) = unpack_sockaddr_in(getsockname $server);
my $inode = (stat $server)[1];
system('sh', '-c', ". \"\$SCRATCH/jobs/log.sh\"; note listens $port $inode");
sleep;
